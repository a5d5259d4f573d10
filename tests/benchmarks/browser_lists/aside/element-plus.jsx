import {ElInfiniteScroll} from 'element-plus';
import {createApp, h, withDirectives} from 'vue';
import {root} from '../shared.js';
import {drawItems, more} from '../with-vue.js';

const pane = () => h('div', {style: 'height: 500px; overflow: auto'}, drawItems());
createApp({render: () => withDirectives(pane(), [[ElInfiniteScroll, more]])}).mount(root);
