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
  }

  const now = performance.now.bind(performance);
  const pending = [];

  // Note when each callback of `start` is due, until it has run or `stop` has been called for it.
  function track(start, stop, dueTimes, {repeats = false, hasDelay = true} = {}) {
    const [realStart, realStop] = [self[start], self[stop]];
    if (!pending.includes(dueTimes)) pending.push(dueTimes);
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
  let watchesViewport = false;
  function noteCalls(owner, names, note) {
    for (const name of names) {
      if (!owner?.[name]) continue;
      const noting = reflect => (...values) => (note(), reflect(...values));
      owner[name] = new Proxy(owner[name], {apply: noting(Reflect.apply), construct: noting(Reflect.construct)});
    }
  }
  const noteUnseenWork = () => (hasUnseenWork = true);
  noteCalls(self, ['Worker'], noteUnseenWork);
  noteCalls(IDBFactory.prototype, ['open'], noteUnseenWork);
  noteCalls(self.Scheduler?.prototype, ['postTask'], noteUnseenWork);
  noteCalls(WebAssembly, ['compile', 'compileStreaming', 'instantiate', 'instantiateStreaming'], noteUnseenWork);
  noteCalls(IntersectionObserver.prototype, ['observe'], () => (watchesViewport = true));

  // Cancelling the event means yes. If document.open() removes these listeners, no is the careful answer.
  function answer(question, isTrue) {
    addEventListener(question, event => isTrue(event.detail) && event.preventDefault());
  }
  answer('tiptoe:has-nothing-due', withinMs => {
    const isDue = dueTimes => [...dueTimes.values()].some(at => at < now() + withinMs);
    return !hasUnseenWork && !pending.some(isDue);
  });
  answer('tiptoe:ignores-viewport', () => !watchesViewport);
})();
