import lozad from 'lozad';
import {BATCHES, asHtml, fetchBatch, root} from '../shared.js';

root.innerHTML = BATCHES.map(number => `<section><div class=lozad id=${number}>…</div></section>`).join('');
lozad('.lozad', {load: async element => (element.innerHTML = asHtml(await fetchBatch(element.id)))}).observe();
