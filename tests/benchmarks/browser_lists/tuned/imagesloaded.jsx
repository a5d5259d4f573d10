import imagesLoaded from 'imagesloaded';
import {BATCHES, asHtml, itemsOf, picture, root} from '../shared.js';

root.innerHTML = BATCHES.map(number => `<section><img src=${picture(number)}></section>`).join('');
for (const number of BATCHES) {
  const section = root.children[number];
  imagesLoaded(section).on('done', () => section.insertAdjacentHTML('beforeend', asHtml(itemsOf(number))));
}
