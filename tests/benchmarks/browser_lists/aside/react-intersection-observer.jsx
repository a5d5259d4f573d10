import {InView} from 'react-intersection-observer';
import {Items, start, useFeed} from '../with-react.jsx';

start(() => {
  const feed = useFeed();
  return <><Items {...feed} /><InView threshold={1} onChange={inView => inView && feed.more()}>More</InView></>;
});
