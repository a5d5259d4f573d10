import {useImage} from 'react-image';
import {picture} from '../shared.js';
import {Batch, startSections} from '../with-react.jsx';

startSections(({number}) => {
  const {src} = useImage({srcList: picture(number), useSuspense: false});
  return src ? <><img src={src} /><Batch number={number} /></> : null;
});
