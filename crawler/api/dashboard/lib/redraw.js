// Lets any part of the dashboard ask for the screen to be brought up to date now.

let look;

export function onRedraw(action) {
  look = action;
}

export const redraw = () => look();
