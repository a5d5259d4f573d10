import {h, reactive} from 'vue';
import {BATCHES, fetchBatch} from './shared.js';

export const feed = reactive({items: [], next: 0, busy: false, isOver: false});
export const drawItems = () => feed.items.map(item => h('p', item));

export async function more() {
  if (feed.busy || feed.isOver) return;
  feed.busy = true;
  feed.items.push(...(await fetchBatch(feed.next++)));
  Object.assign(feed, {busy: false, isOver: feed.next === BATCHES.length});
}
