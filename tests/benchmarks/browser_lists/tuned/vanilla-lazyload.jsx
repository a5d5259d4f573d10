import LazyLoad from 'vanilla-lazyload';
import {BATCHES, asHtml, itemsOf, picture, root} from '../shared.js';

const section = number => `<section><img class=lazy id=${number} data-src=${picture(number)}></section>`;
root.innerHTML = BATCHES.map(section).join('');
new LazyLoad({callback_loaded: image => image.insertAdjacentHTML('afterend', asHtml(itemsOf(image.id)))});
