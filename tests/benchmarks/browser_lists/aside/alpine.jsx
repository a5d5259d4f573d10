import intersect from '@alpinejs/intersect';
import Alpine from 'alpinejs';
import {BATCHES, asHtml, fetchBatch, root} from '../shared.js';

self.fill = async (element, number) => (element.innerHTML = asHtml(await fetchBatch(number)));
const section = number => `<section><div x-data x-intersect.once.half="fill($el, ${number})">…</div></section>`;
root.innerHTML = BATCHES.map(section).join('');
Alpine.plugin(intersect);
Alpine.start();
