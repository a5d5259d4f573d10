import 'lazysizes';
import {BATCHES, asHtml, itemsOf, picture, root} from '../shared.js';

const section = number => `<section><img class=lazyload id=${number} data-src=${picture(number)}></section>`;
root.innerHTML = BATCHES.map(section).join('');
addEventListener('lazyloaded', ({target}) => target.insertAdjacentHTML('afterend', asHtml(itemsOf(target.id))));
