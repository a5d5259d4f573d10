import InfiniteScroll from 'react-infinite-scroller';
import {Items, start, useFeed} from '../with-react.jsx';

start(() => {
  const feed = useFeed();
  return <InfiniteScroll loadMore={feed.more} hasMore={feed.hasMore}><Items {...feed} /></InfiniteScroll>;
});
