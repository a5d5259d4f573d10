// What the pages have in common. A whole page shows "Item 0." to "Item 49.", which come in five batches.
export const BATCHES = [0, 1, 2, 3, 4];
export const root = document.getElementById('root');
export const batchUrl = number => `/batch/${number}`;
export const picture = number => `/picture/${number}.png`;
export const itemsOf = number => [...Array(10).keys()].map(place => `Item ${10 * number + place}.`);
export const fetchBatch = number => fetch(`/items/${number}`).then(reply => reply.json());
export const asHtml = items => items.map(item => `<p>${item}</p>`).join('');
