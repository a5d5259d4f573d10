// Runs in each frame before the page's own scripts, and in their world, when images and fonts are not fetched.
// The browser refuses those. The page is told that they loaded, or it would hold back content that waits for one.
(() => {
  const WIDTH = 300;
  const HEIGHT = 200;
  const MOST_LOADS = 2000; // a page may load the next image whenever one has loaded, without end

  const isRemote = image =>
    image instanceof HTMLImageElement && !/^(data:|blob:|$)/.test(image.currentSrc || image.srcset || image.src);
  const announced = new WeakSet();
  const isRefused = image => isRemote(image) && image.complete;
  let loads = 0;

  // Returns whether the page is to be told that this image, which has failed, has loaded.
  function passesAsLoaded(image) {
    if (!isRemote(image) || ++loads > MOST_LOADS) return false;
    if (loads === 1) disguiseImages();
    announced.add(image);
    return true;
  }

  function turnIntoLoad(event) {
    if (!event.isTrusted || !passesAsLoaded(event.target)) return;
    event.stopImmediatePropagation();
    event.target.dispatchEvent(new Event('load'));
  }
  const realListen = EventTarget.prototype.addEventListener;
  const catchErrors = target => realListen.call(target, 'error', turnIntoLoad, true);

  // Replace a method, getter or setter by `wrapper`, which is given the object and a function that runs the real one.
  function wrap(owner, name, part, wrapper) {
    const descriptor = Object.getOwnPropertyDescriptor(owner, name);
    const apply = (real, object, values) => wrapper(object, () => Reflect.apply(real, object, values), ...values);
    Object.defineProperty(owner, name, {...descriptor, [part]: new Proxy(descriptor[part], {apply})});
  }

  // The window hears nothing of an image that is outside the document, or in a shadow root.
  const images = HTMLImageElement.prototype;
  catchErrors(self);
  for (const name of ['src', 'srcset']) wrap(images, name, 'set', (image, run) => (catchErrors(image), run()));
  for (const name of ['setAttribute', 'addEventListener']) {
    images[name] = function (...values) {
      catchErrors(this);
      return Element.prototype[name].apply(this, values);
    };
  }
  wrap(Element.prototype, 'attachShadow', 'value', (_, run) => {
    const root = run();
    catchErrors(root);
    return root;
  });

  // A promise is the other way to learn that an image or a font has loaded.
  wrap(images, 'decode', 'value', (image, run) =>
    run().catch(error => {
      if (!passesAsLoaded(image)) throw error;
    }));
  wrap(FontFace.prototype, 'load', 'value', (font, run) => run().catch(() => font));
  wrap(Object.getPrototypeOf(document.fonts), 'load', 'value', (fonts, run) => run().catch(() => [...fonts]));

  // Give refused images a size, and let them be drawn. This waits for the first, since many pages have none.
  function disguiseImages() {
    wrap(images, 'complete', 'get', (image, run) => run() || announced.has(image));
    const sides = {naturalWidth: WIDTH, naturalHeight: HEIGHT, width: WIDTH, height: HEIGHT};
    for (const [name, length] of Object.entries(sides)) {
      wrap(images, name, 'get', (image, run) => run() || (isRefused(image) ? length : 0));
    }
    wrap(CanvasRenderingContext2D.prototype, 'drawImage', 'value', (_, run, image) => void (isRefused(image) || run()));
    // If they took no room, a gallery would have nothing to scroll. In a layer, this gives way to the page's rules.
    const sizes = new CSSStyleSheet();
    sizes.replaceSync(`@layer {
      :where(img[src]:not([src^="data:"], [hidden])) {
        display: inline-block; contain: size; contain-intrinsic-size: ${WIDTH}px ${HEIGHT}px;
      }
    }`);
    document.adoptedStyleSheets.push(sizes);
  }
})();
