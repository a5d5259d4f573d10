import {List} from 'vant';
import {createApp, h} from 'vue';
import {root} from '../shared.js';
import {drawItems, feed, more} from '../with-vue.js';

createApp({render: () => h(List, {loading: feed.busy, finished: feed.isOver, onLoad: more}, drawItems)}).mount(root);
