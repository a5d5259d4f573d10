import {useInfiniteScroll} from '@vueuse/core';
import {createApp, h, ref} from 'vue';
import {root} from '../shared.js';
import {drawItems, feed, more} from '../with-vue.js';

function setup() {
  const pane = ref();
  useInfiniteScroll(pane, more, {distance: 10, canLoadMore: () => !feed.isOver});
  return () => h('div', {ref: pane, style: 'height: 500px; overflow: auto'}, drawItems());
}
createApp({setup}).mount(root);
