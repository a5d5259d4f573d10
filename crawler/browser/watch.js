// Runs in each frame before the page's own scripts, and in their world.
// It keeps count of the work that the page has put off until later, and answers read.js through events.
(() => {
  // These speak UDP, which neither interception nor a proxy sees.
  for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport']) delete self[name];
  // A service worker would outlive its page.
  if (self.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = () => new Promise(() => {});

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

  // Note when each callback of `start` is due, until it has run or `stop` has been called for it.
  function track(start, stop, dueTimes, {repeats = false, hasDelay = true} = {}) {
    const [realStart, realStop] = [self[start], self[stop]];
    if (!pending.includes(dueTimes)) pending.push(dueTimes);
    cancellers.push(() => dueTimes.forEach((_, id) => self[stop](id)));
    self[start] = (callback, ...rest) => {
      const delay = (hasDelay && Number(rest[0])) || 0;
      const id = realStart(function (...values) {
        if (repeats) dueTimes.set(id, now() + delay);
        else dueTimes.delete(id);
        return typeof callback === 'function' ? callback.apply(this, values) : (0, eval)(String(callback));
      }, ...rest);
      dueTimes.set(id, now() + delay);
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

  // Cancelling the event means yes. A frame that has run no script has no listeners, and so says no.
  function answerWorkDue(event) {
    const isDue = dueTimes => [...dueTimes.values()].some(at => at < now() + event.detail);
    if (hasUnseenWork || pending.some(isDue)) event.preventDefault();
  }
  function answerViewport(event) {
    if (watchesViewport) event.preventDefault();
  }
  function forgetUnseenWork() {
    hasUnseenWork = false;
  }
  function cancelTimers() {
    hasUnseenWork = hasHadUnseenWork; // that cannot be cancelled
    for (const cancel of cancellers) cancel();
  }
  // The page is not told that it is being left, or it could store something for the next one.
  function silence(event) {
    if (event.isTrusted) event.stopImmediatePropagation();
  }
  function listen() {
    for (const name of ['beforeunload', 'pagehide', 'visibilitychange', 'unload']) addEventListener(name, silence, true);
    addEventListener('tiptoe:cancel-timers', cancelTimers);
    addEventListener('tiptoe:forget-unseen-work', forgetUnseenWork);
    addEventListener('tiptoe:has-work-within', answerWorkDue);
    addEventListener('tiptoe:watches-viewport', answerViewport);
  }
  listen();
  noteCalls(Document.prototype, ['open', 'write', 'writeln'], () => queueMicrotask(listen)); // they may drop listeners
})();
