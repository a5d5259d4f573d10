import * as Avatar from '@radix-ui/react-avatar';
import {useState} from 'react';
import {picture} from '../shared.js';
import {Batch, startSections} from '../with-react.jsx';

startSections(({number}) => {
  const [status, setStatus] = useState();
  const image = <Avatar.Image src={picture(number)} onLoadingStatusChange={setStatus} />;
  return <><Avatar.Root>{image}</Avatar.Root>{status === 'loaded' && <Batch number={number} />}</>;
});
