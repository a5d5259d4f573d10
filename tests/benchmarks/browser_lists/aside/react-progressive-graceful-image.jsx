import Progressive from 'react-progressive-graceful-image';
import {picture} from '../shared.js';
import {Batch, startSections} from '../with-react.jsx';

startSections(({number}) => (
  <Progressive src={picture(number)} placeholder={picture(9)}>
    {(src, isLoading) => <div><img src={src} />{!isLoading && <Batch number={number} />}</div>}
  </Progressive>
));
