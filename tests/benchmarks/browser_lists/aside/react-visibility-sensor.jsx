import Sensor from 'react-visibility-sensor';
import {Items, start, useFeed} from '../with-react.jsx';

start(() => {
  const feed = useFeed();
  return <><Items {...feed} /><Sensor onChange={inView => inView && feed.more()}><div>More</div></Sensor></>;
});
