import InfiniteScroll from 'infinite-scroll';
import {batchUrl, root} from '../shared.js';

root.innerHTML = await (await fetch(batchUrl(0))).text();
new InfiniteScroll('.list', {path: '/batch/{{#}}', append: '.list p', history: false}).pageIndex = 0;
