import LazyLoad from 'react-lazyload';
import {Batch, startSections} from '../with-react.jsx';

startSections(({number}) => <LazyLoad height={200} debounce={200}><Batch number={number} /></LazyLoad>);
