import '../with-jquery.js';
import 'jscroll';
import {batchUrl, root} from '../shared.js';

root.innerHTML = await (await fetch(batchUrl(0))).text();
$(root).jscroll({nextSelector: 'a.next:last'});
