import InfiniteScroll from 'react-infinite-scroll-component';
import {Items, start, useFeed} from '../with-react.jsx';

start(() => {
  const feed = useFeed();
  return (
    <InfiniteScroll dataLength={feed.items.length} next={feed.more} hasMore={feed.hasMore} loader={<b>Loading…</b>}>
      <Items {...feed} />
    </InfiniteScroll>
  );
});
