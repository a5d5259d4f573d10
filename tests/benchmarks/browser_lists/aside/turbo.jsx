import '@hotwired/turbo';
import {BATCHES, batchUrl, root} from '../shared.js';

const frame = number => `<turbo-frame id=batch${number} src=${batchUrl(number)} loading=lazy>…</turbo-frame>`;
root.innerHTML = BATCHES.map(number => `<section>${frame(number)}</section>`).join('');
