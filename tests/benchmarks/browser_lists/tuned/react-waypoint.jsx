import {Waypoint} from 'react-waypoint';
import {Items, start, useFeed} from '../with-react.jsx';

start(() => {
  const feed = useFeed();
  return <><Items {...feed} />{!feed.loading && <Waypoint onEnter={feed.more} />}</>;
});
