import {useBottomScrollListener} from 'react-bottom-scroll-listener';
import {Items, start, useFeed} from '../with-react.jsx';

start(() => {
  const feed = useFeed();
  useBottomScrollListener(feed.more);
  return <Items {...feed} />;
});
