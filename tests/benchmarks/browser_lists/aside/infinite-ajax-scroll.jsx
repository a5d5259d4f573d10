import InfiniteAjaxScroll from '@webcreate/infinite-ajax-scroll';
import {batchUrl, root} from '../shared.js';

root.innerHTML = await (await fetch(batchUrl(0))).text();
new InfiniteAjaxScroll('.list', {item: '.list p', next: '.next', logger: false});
