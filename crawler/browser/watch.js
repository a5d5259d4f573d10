// Runs in each frame before the page's own scripts, and in their world.
// It keeps count of the work that the page has put off until later, and answers read.js through events.
(() => {
  // These speak UDP, which neither interception nor a proxy sees.
  for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport']) delete self[name];
  // A service worker would outlive its page. An app may wait for the answer before it starts.
  const refuse = () => Promise.reject(new DOMException('Service workers are turned off', 'SecurityError'));
  if (self.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = refuse;

  // The tab's own process holds these, so they would be left from its last page.
  if (self === top && location.protocol !== 'about:') {
    self.name = '';
    sessionStorage.clear();
    localStorage.clear();
  } else {
    void top.length; // if the page has no script of its own, this has the lines above run there now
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
        try {
          return typeof callback === 'function' ? callback.apply(this, values) : (0, eval)(String(callback));
        } finally {
          isInEarlierCallback = false;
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
  let watchesViewport = false;
  function noteCalls(owner, names, note) {
    for (const name of names) {
      if (!owner?.[name]) continue;
      const noting = reflect => (...values) => (note(), reflect(...values));
      owner[name] = new Proxy(owner[name], {apply: noting(Reflect.apply), construct: noting(Reflect.construct)});
    }
  }
  const noteUnseenWork = () => (hasUnseenWork = hasHadUnseenWork = true);
  noteCalls(self, ['Worker', 'SharedWorker', 'BroadcastChannel'], noteUnseenWork);
  noteCalls(Worker.prototype, ['postMessage'], noteUnseenWork);
  noteCalls(MessagePort.prototype, ['postMessage'], () => (hasUnseenWork = hasHadUnseenWork));
  noteCalls(IDBFactory.prototype, ['open'], noteUnseenWork);
  noteCalls(IDBDatabase.prototype, ['transaction'], noteUnseenWork);
  noteCalls(self.Scheduler?.prototype, ['postTask'], noteUnseenWork);
  noteCalls(WebAssembly, ['compile', 'compileStreaming', 'instantiate', 'instantiateStreaming'], noteUnseenWork);
  noteCalls(IntersectionObserver.prototype, ['observe'], () => (watchesViewport = true));

  // A page that has the cookie store may be told of the wipe, and answer it with a new cookie.
  let hasCookieStore = false;
  const cookieStore = Object.getOwnPropertyDescriptor(self, 'cookieStore');
  if (cookieStore) {
    noteCalls(cookieStore, ['get'], () => (hasCookieStore = true));
    Object.defineProperty(self, 'cookieStore', cookieStore);
  }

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
    const isDue = ([id, at]) => !earlier.get(timers).has(id) && at < now() + event.detail;
    if ([...timers].some(isDue)) event.preventDefault();
  }
  function answerViewport(event) {
    if (watchesViewport) event.preventDefault();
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
    addEventListener('tiptoe:cancel-timers', cancelTimers);
    addEventListener('tiptoe:forget-earlier-work', forgetEarlierWork);
    addEventListener('tiptoe:has-timer-within', answerTimerDue);
    addEventListener('tiptoe:has-reaction-within', answerReactionDue);
    addEventListener('tiptoe:has-work-within', answerWorkDue);
    addEventListener('tiptoe:watches-viewport', answerViewport);
  }
  listen();
  noteCalls(Document.prototype, ['open', 'write', 'writeln'], () => queueMicrotask(listen)); // they may drop listeners
})();
