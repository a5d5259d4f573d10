import {useEffect, useRef, useState} from 'react';
import {createRoot} from 'react-dom/client';
import {BATCHES, fetchBatch, root} from './shared.js';

export const start = App => createRoot(root).render(<App />);
export const Items = ({items}) => items.map(item => <p key={item}>{item}</p>);

export function useFeed() {
  const [items, setItems] = useState([]);
  const [loading, setLoading] = useState(false);
  const feed = useRef({next: 0, busy: false}).current;
  async function more() {
    if (feed.busy || feed.next === BATCHES.length) return;
    setLoading((feed.busy = true));
    const batch = await fetchBatch(feed.next++);
    setItems(earlier => [...earlier, ...batch]);
    setLoading((feed.busy = false));
  }
  useEffect(() => void more(), []);
  return {items, loading, more, hasMore: items.length < 10 * BATCHES.length};
}

export function Batch({number}) {
  const [items, setItems] = useState([]);
  useEffect(() => void fetchBatch(number).then(setItems), []);
  return <Items items={items} />;
}

export const startSections = Section =>
  start(() => BATCHES.map(number => <section key={number}><Section number={number} /></section>));
