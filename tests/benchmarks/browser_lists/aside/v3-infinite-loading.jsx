import InfiniteLoading from '../node_modules/v3-infinite-loading/lib/v3-infinite-loading.es.js';
import {createApp, h} from 'vue';
import {root} from '../shared.js';
import {drawItems, feed, more} from '../with-vue.js';

const onInfinite = state => more().then(() => (feed.isOver ? state.complete() : state.loaded()));
createApp(() => [h('div', drawItems()), h(InfiniteLoading, {onInfinite})]).mount(root);
