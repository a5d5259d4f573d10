import 'unpoly';
import {BATCHES, batchUrl, root} from '../shared.js';

const part = number => `<div id=batch${number} up-defer=reveal up-href=${batchUrl(number)}>…</div>`;
root.innerHTML = BATCHES.map(number => `<section>${part(number)}</section>`).join('');
