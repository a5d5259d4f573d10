import useInfiniteScroll from 'react-infinite-scroll-hook';
import {Items, start, useFeed} from '../with-react.jsx';

start(() => {
  const feed = useFeed();
  const [marker] = useInfiniteScroll({loading: feed.loading, hasNextPage: feed.hasMore, onLoadMore: feed.more});
  return <><Items {...feed} />{feed.hasMore && <div ref={marker}>Loading…</div>}</>;
});
