import '../with-jquery.js';
import 'waypoints/lib/jquery.waypoints.js';
import 'waypoints/lib/shortcuts/infinite.js';
import {batchUrl, root} from '../shared.js';

root.innerHTML = await (await fetch(batchUrl(0))).text();
new Waypoint.Infinite({element: $('.list')[0], items: '.list p', more: '.next'});
