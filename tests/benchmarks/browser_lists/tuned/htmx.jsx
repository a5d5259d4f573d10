import htmx from 'htmx.org';
import {BATCHES, batchUrl, root} from '../shared.js';

const section = number => `<section><div hx-get=${batchUrl(number)} hx-trigger=revealed>…</div></section>`;
root.innerHTML = BATCHES.map(section).join('');
htmx.process(root);
