// A manual as a React app: one bundle, a router, and a JSON file for each page.
import {useEffect, useState} from 'react';
import {createRoot} from 'react-dom/client';
import {BrowserRouter, Link, Route, Routes, useParams} from 'react-router-dom';

function Page() {
  const {number} = useParams();
  const [page, setPage] = useState();
  useEffect(() => {
    fetch(`/data/${number}.json`).then(reply => reply.json()).then(setPage);
  }, [number]);
  if (!page) return <p>Loading…</p>;
  return (
    <>
      <nav>{page.neighbours.map(other => <Link key={other} to={`/react/${other}`}>Page {other} </Link>)}</nav>
      <main>{page.paragraphs.map((text, place) => <p key={place}>{text}</p>)}</main>
    </>
  );
}

createRoot(document.getElementById('root')).render(
  <BrowserRouter>
    <Routes>
      <Route path="/react/:number" element={<Page />} />
    </Routes>
  </BrowserRouter>,
);
