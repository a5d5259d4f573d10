import {useState} from 'react';
import {LazyLoadImage} from 'react-lazy-load-image-component';
import {picture} from '../shared.js';
import {Batch, startSections} from '../with-react.jsx';

startSections(({number}) => {
  const [isLoaded, setLoaded] = useState(false);
  const image = <LazyLoadImage src={picture(number)} width={200} height={200} onLoad={() => setLoaded(true)} />;
  return <>{image}{isLoaded && <Batch number={number} />}</>;
});
