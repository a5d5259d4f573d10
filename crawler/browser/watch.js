// Runs in each frame before the page's own scripts, and in their world.
// It keeps count of the work that the page has put off until later, and answers read.js through events.
(() => {
  // These speak UDP, which neither interception nor a proxy sees.
  for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport']) delete self[name];
  // A service worker would outlive its page. An app may wait for the answer before it starts.
  const refuse = () => Promise.reject(new DOMException('Service workers are turned off', 'SecurityError'));
  if (self.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = refuse;
  // The worker makes the page's requests, so it is online even if the browser's machine has no network.
  Object.defineProperty(Navigator.prototype, 'onLine', {get: () => true});
  // The window may be smaller than the view, and a page may choose its layout by either.
  if (self === top) Object.assign(self, {outerWidth: innerWidth, outerHeight: innerHeight});

  const isTop = self === top && location.protocol !== 'about:';
  if (isTop) {
    self.name = '';
  } else {
    void top.length; // if the page has no script of its own, this has these lines run there now
    frameElement?.dispatchEvent(new Event('tiptoe:frame-started', {composed: true}));
  }

  // Nobody looks, so the page is laid out but not painted. read.js takes this away for a screenshot.
  const unpainted = new CSSStyleSheet();
  unpainted.replaceSync(':root { opacity: 0 !important; --tiptoe: unpainted }');
  document.adoptedStyleSheets.push(unpainted);

  const now = performance.now.bind(performance);
  const pending = [];
  const cancellers = [];
  // The ids of the callbacks that date from before our last scroll or click, or that such a one has started.
  const earlier = new Map();
  let isInEarlierCallback = false;
  // A page may learn of scrolling by measuring at intervals. These are the ids of the interval that is running,
  // of those that measure, and of those among them that have not run since the last scroll.
  let runningInterval = null;
  const measuringIntervals = new Set();
  let outdatedIntervals = new Set();

  // Note when each callback of `start` is due, until it has run or `stop` has been called for it.
  function track(start, stop, dueTimes, {repeats = false, hasDelay = true} = {}) {
    const [realStart, realStop] = [self[start], self[stop]];
    if (!pending.includes(dueTimes)) pending.push(dueTimes);
    if (!earlier.has(dueTimes)) earlier.set(dueTimes, new Set());
    const earlierIds = earlier.get(dueTimes);
    cancellers.push(() => dueTimes.forEach((_, id) => self[stop](id)));
    self[start] = (callback, ...rest) => {
      const delay = (hasDelay && Number(rest[0])) || 0;
      const id = realStart(function (...values) {
        if (repeats) dueTimes.set(id, now() + delay);
        else dueTimes.delete(id);
        isInEarlierCallback = repeats ? earlierIds.has(id) : earlierIds.delete(id);
        runningInterval = repeats ? id : null;
        outdatedIntervals.delete(runningInterval);
        try {
          return typeof callback === 'function' ? callback.apply(this, values) : (0, eval)(String(callback));
        } finally {
          isInEarlierCallback = false;
          runningInterval = null;
        }
      }, ...rest);
      dueTimes.set(id, now() + delay);
      if (isInEarlierCallback) earlierIds.add(id);
      return id;
    };
    self[stop] = id => {
      dueTimes.delete(Number(id));
      realStop(id);
    };
  }

  const timers = new Map();
  track('setTimeout', 'clearTimeout', timers);
  track('setInterval', 'clearInterval', timers, {repeats: true});
  track('requestAnimationFrame', 'cancelAnimationFrame', new Map(), {hasDelay: false});
  track('requestIdleCallback', 'cancelIdleCallback', new Map(), {hasDelay: false});

  // Work that may end at any moment, with no timer or request to show for it.
  let hasUnseenWork = false;
  let hasHadUnseenWork = false;
  function noteCalls(owner, names, note) {
    for (const name of names) {
      if (!owner?.[name]) continue;
      const noting = reflect => (...values) => (note(...values), reflect(...values));
      owner[name] = new Proxy(owner[name], {apply: noting(Reflect.apply), construct: noting(Reflect.construct)});
    }
  }
  function noteReads(owner, name, note) {
    const descriptor = Object.getOwnPropertyDescriptor(owner, name);
    if (!descriptor) return;
    noteCalls(descriptor, ['get'], note);
    Object.defineProperty(owner, name, descriptor);
  }
  const noteUnseenWork = () => (hasUnseenWork = hasHadUnseenWork = true);
  noteCalls(self, ['Worker', 'SharedWorker', 'BroadcastChannel'], noteUnseenWork);
  noteCalls(Worker.prototype, ['postMessage'], noteUnseenWork);
  noteCalls(MessagePort.prototype, ['postMessage'], () => (hasUnseenWork = hasHadUnseenWork));
  noteCalls(IDBFactory.prototype, ['open'], noteUnseenWork);
  noteCalls(IDBDatabase.prototype, ['transaction'], noteUnseenWork);
  noteCalls(self.Scheduler?.prototype, ['postTask'], noteUnseenWork);
  noteCalls(WebAssembly, ['compile', 'compileStreaming', 'instantiate', 'instantiateStreaming'], noteUnseenWork);

  // The elements that may have to come into view: the page observes them, or has asked where they are.
  const observed = new Set();
  const measured = new Set();
  function noteMeasured(_, element) {
    measured.add(element);
    if (runningInterval) measuringIntervals.add(runningInterval);
  }
  const noteScroll = () => (outdatedIntervals = new Set(measuringIntervals));
  noteCalls(IntersectionObserver.prototype, ['observe'], (_, observer, [element]) => observed.add(element));
  noteCalls(Element.prototype, ['getBoundingClientRect', 'getClientRects'], noteMeasured);
  noteReads(HTMLElement.prototype, 'offsetTop', noteMeasured);

  // The tab's own process holds the web storage, so it is left from the last page. Opening it has a cost, so it is
  // cleared only when this page could first see it: by asking for it, or through a frame.
  let isStorageLeft = isTop;
  function clearStorage() {
    if (!isStorageLeft) return;
    isStorageLeft = false;
    sessionStorage.clear();
    localStorage.clear();
  }
  for (const name of ['localStorage', 'sessionStorage']) noteReads(self, name, clearStorage);

  // Whether the page's scripts may have made a shadow root. Without one, read.js need not look at every element.
  let mayHaveShadowRoots = false;
  const noteShadowRoots = () => (mayHaveShadowRoots = true);
  noteCalls(Element.prototype, ['attachShadow', 'setHTMLUnsafe', 'setHTML'], noteShadowRoots);
  noteCalls(Document, ['parseHTMLUnsafe', 'parseHTML'], noteShadowRoots);

  // A frame, or HTML that is written to the document, can do either of those unseen.
  function assumeBoth() {
    clearStorage();
    noteShadowRoots();
  }

  // A page that has the cookie store may be told of the wipe, and answer it with a new cookie.
  let hasCookieStore = false;
  noteReads(self, 'cookieStore', () => (hasCookieStore = true));

  // Work that is done on another thread, and is over when its promise settles.
  let promisesPending = 0;
  function countPromises(owner, names) {
    function apply(...call) {
      const promise = Reflect.apply(...call);
      promisesPending++;
      return promise.finally(() => promisesPending--);
    }
    for (const name of names) {
      if (owner?.[name]) owner[name] = new Proxy(owner[name], {apply});
    }
  }
  countPromises(self.SubtleCrypto?.prototype, ['decrypt', 'deriveBits', 'deriveKey', 'digest', 'importKey', 'verify']);
  countPromises(self.CacheStorage?.prototype, ['has', 'keys', 'match', 'open']);
  countPromises(self.Cache?.prototype, ['add', 'addAll', 'keys', 'match', 'put']);
  countPromises(IDBFactory.prototype, ['databases']);
  countPromises(self.StorageManager?.prototype, ['estimate', 'getDirectory', 'persist', 'persisted']);
  countPromises(Blob.prototype, ['arrayBuffer', 'text']);

  // Cancelling the event means yes. A frame that has run no script has no listeners, and so says no.
  function answerWorkDue(event) {
    const isDue = dueTimes => [...dueTimes.values()].some(at => at < now() + event.detail);
    if (hasUnseenWork || promisesPending || pending.some(isDue)) event.preventDefault();
  }
  function answerTimerDue(event) {
    if (promisesPending || [...timers.values()].some(at => at < now() + event.detail)) event.preventDefault();
  }
  function answerReactionDue(event) {
    const isReaction = id => !earlier.get(timers).has(id) || outdatedIntervals.has(id);
    const isDue = ([id, at]) => isReaction(id) && at < now() + event.detail;
    if ([...timers].some(isDue)) event.preventDefault();
  }
  function answerTimerBetween(event) {
    const [from, to] = event.detail.map(ms => now() + ms);
    if ([...timers.values()].some(at => from < at && at < to)) event.preventDefault();
  }
  function answerShadowRoots(event) {
    if (mayHaveShadowRoots) event.preventDefault();
  }
  // An element cannot be handed to another world, but an event that it fires is heard there.
  function pointOutWatched() {
    // Headings, menus and the targets of links are measured only to mark the visitor's place in a table of contents.
    const isLinkedTo = element => element.id && document.querySelector(`a[href="#${CSS.escape(element.id)}"]`);
    const isContent = element => !element.closest('h1, h2, h3, h4, h5, h6, nav, aside') && !isLinkedTo(element);
    const elementsOf = values => [...values].filter(value => value instanceof Element);
    for (const element of [...elementsOf(observed), ...elementsOf(measured).filter(isContent)]) {
      element.dispatchEvent(new Event('tiptoe:watched', {composed: true}));
    }
  }
  function forgetEarlierWork() {
    hasUnseenWork = false;
    for (const [dueTimes, ids] of earlier) dueTimes.forEach((_, id) => ids.add(id));
  }
  function cancelTimers() {
    hasUnseenWork = hasHadUnseenWork || hasCookieStore; // that cannot be cancelled
    for (const cancel of cancellers) cancel();
  }
  // The page is not told that it is being left, or it could store something for the next one.
  function silence(event) {
    if (event.isTrusted) event.stopImmediatePropagation();
  }
  function listen() {
    for (const name of ['beforeunload', 'pagehide', 'visibilitychange', 'unload']) addEventListener(name, silence, true);
    addEventListener('scroll', noteScroll, true);
    addEventListener('tiptoe:frame-started', assumeBoth, true);
    addEventListener('tiptoe:may-have-shadow-roots', answerShadowRoots);
    addEventListener('tiptoe:cancel-timers', cancelTimers);
    addEventListener('tiptoe:forget-earlier-work', forgetEarlierWork);
    addEventListener('tiptoe:has-timer-within', answerTimerDue);
    addEventListener('tiptoe:has-reaction-within', answerReactionDue);
    addEventListener('tiptoe:has-work-within', answerWorkDue);
    addEventListener('tiptoe:has-timer-between', answerTimerBetween);
    addEventListener('tiptoe:point-out-watched', pointOutWatched);
  }
  listen();
  noteCalls(Document.prototype, ['open', 'write', 'writeln'], () => {
    assumeBoth();
    queueMicrotask(listen); // they may drop listeners
  });
})();
