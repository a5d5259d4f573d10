import InfiniteScroll from 'antd-mobile/es/components/infinite-scroll';
import {Items, start, useFeed} from '../with-react.jsx';

start(() => {
  const feed = useFeed();
  return <><Items {...feed} />{feed.items.length > 0 && <InfiniteScroll loadMore={feed.more} hasMore={feed.hasMore} />}</>;
});
