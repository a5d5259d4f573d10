// Looks at the page and works it. This runs in a world of its own, where the page cannot replace what it calls.
// reader.py calls the functions of `tiptoe`.
var tiptoe = (() => {
  const LITTLE_TEXT = 200;
  const MOST_STOPS = 50;
  const LINGER_MS = 500; // at one stop of a scroll
  const MOST_LINGER_MS = 2000; // at all of them, but for the last
  const SLOW_POLL_MS = 100;
  const SHORT_ANIMATION_MS = 1000;
  const UNSEEN = 'script, style, noscript, template, head';
  const AROUND_CONTENT = 'nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]';
  const NEVER_A_PANE = 'a, b, br, code, dd, dt, em, h1, h2, h3, h4, i, img, li, p, span, strong, td, th, tr, head *, svg *';
  const WAITING_WORDS =
    /\b(loading|please wait|one moment|chargement|cargando|carregando|caricamento|wird geladen)\b|загрузка|加载中|読み込み中/i;
  const WAITING_SIGNS = '[aria-busy=true], [role=progressbar], [class*=spinner i], [class*=skeleton i]';
  const WAITING_NOTICE = new RegExp(`^(${WAITING_WORDS.source})(.{0,30}(…|[.]{3}))?$`, 'i');

  const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
  const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), sleep(1000)]).then(() => sleep(0));
  const isShown = element => element.checkVisibility() || getComputedStyle(element).display === 'contents';
  const frameOf = element => (element.localName === 'iframe' && element.contentDocument) || null;

  // Ask watch.js a question.
  function ask(view, question, detail) {
    return !view.dispatchEvent(new CustomEvent(`tiptoe:${question}`, {cancelable: true, detail}));
  }

  let declaresShadowRoots = false;
  const noteDeclaredShadowRoots = () => void (declaresShadowRoots = true);

  // The document, its open shadow roots and the documents of its same-origin frames.
  function allRoots() {
    const roots = [document];
    if (!declaresShadowRoots && !frames.length && !ask(self, 'may-have-shadow-roots')) return roots;
    for (const root of roots) {
      for (const element of root.querySelectorAll('*')) {
        const inner = element.shadowRoot ?? frameOf(element);
        if (inner) roots.push(inner);
      }
    }
    return roots;
  }

  const findAll = selector => allRoots().flatMap(root => [...root.querySelectorAll(selector)]);

  // A node's children as they are drawn: a host has those of its shadow root, a slot what is put in it.
  function drawnChildren(node) {
    if (node.shadowRoot) return node.shadowRoot.childNodes;
    const assigned = node.localName === 'slot' ? node.assignedNodes?.() : null;
    return assigned?.length ? assigned : node.childNodes;
  }

  // The text that the page shows as its content, up to about `length`, and whether it has a sign of waiting.
  function shownContent(length) {
    let text = '';
    let hasSign = false;
    function gather(node) {
      if (text.length >= length) return;
      if (node.nodeType === Node.TEXT_NODE && node.data.trim()) {
        text += node.data.trim() + ' ';
        hasSign ||= WAITING_NOTICE.test(node.data.trim());
      }
      if (node.nodeType !== Node.ELEMENT_NODE) return;
      if (node.matches(`${UNSEEN}, ${AROUND_CONTENT}`) || !isShown(node)) return;
      hasSign ||= node.matches(WAITING_SIGNS);
      const frameBody = frameOf(node)?.body;
      for (const child of frameBody ? [frameBody] : drawnChildren(node)) gather(child);
    }
    const content = [...document.querySelectorAll('main, [role=main]')].find(isShown) ?? document.body;
    if (content) gather(content);
    return {text, hasSign};
  }

  // Whether the page's content is still nothing, or only says that it is coming.
  function isPlaceholder() {
    const {text, hasSign} = shownContent(LITTLE_TEXT);
    return text.length < LITTLE_TEXT && (!text || hasSign || WAITING_WORDS.test(text));
  }

  // Whether the page has little content, or says of some part that it is coming.
  function looksUnfinished() {
    const {text, hasSign} = shownContent(Infinity);
    return text.length < LITTLE_TEXT || hasSign;
  }

  let changes = 0;
  let changedAt = 0;
  const observed = new WeakSet();
  const observer = new MutationObserver(noteChange);
  document.addEventListener('readystatechange', noteChange);

  function noteChange() {
    changes++;
    changedAt = performance.now();
  }

  // Have the observer watch every root, and return them.
  function observeAll() {
    const roots = allRoots();
    for (const root of roots.filter(root => !observed.has(root))) {
      observed.add(root);
      observer.observe(root, {subtree: true, childList: true, characterData: true});
      noteChange();
    }
    return roots;
  }

  function runningAnimations(roots) {
    return roots.flatMap(root => root.getAnimations()).filter(animation => animation.playState === 'running');
  }

  const endsWithin = ms => animation => animation.effect.getComputedTiming().endTime - animation.currentTime < ms;

  // An animation costs sixty frames a second, so skip to the end of a short one and pause an endless one.
  // A long one is left to run, since its end may turn a slide or send the visitor elsewhere.
  async function hurryAnimations(roots) {
    let hasFinishedOne = false;
    for (const animation of runningAnimations(roots)) {
      const {endTime} = animation.effect.getComputedTiming();
      if (endTime === Infinity) {
        animation.pause();
      } else if (endTime <= SHORT_ANIMATION_MS && animation.playbackRate) {
        animation.finish();
        hasFinishedOne = true;
      }
    }
    if (hasFinishedOne) await nextFrame(); // which is when the page is told
  }

  // Sleep, but wake for an animation that starts, so that it can be hurried.
  function doze(ms) {
    return new Promise(resolve => {
      self.ontransitionrun = self.onanimationstart = resolve;
      setTimeout(resolve, ms);
    });
  }

  // Wait for the tasks that the page has queued. One that has no end of them counts as changing.
  function queuedTasks() {
    return scheduler.postTask(() => {}, {priority: 'background', signal: AbortSignal.timeout(200)}).catch(noteChange);
  }

  // The page's state as soon as it looks done, which is checked every `pollMs`, or else after `patienceMs`.
  // Waiting here is cheaper than being asked again, since each question crosses three processes.
  async function progress({pollMs, patienceMs, stillMs, soonMs, laterMs, leftMs, isReaction}) {
    let roots = observeAll();
    const askFrames = (question, ms) => roots.some(root => root.defaultView && ask(root.defaultView, question, ms));
    const hasWorkWithin = ms => askFrames('has-work-within', ms);
    const looksDone = () =>
      document.readyState === 'complete' && performance.now() >= changedAt + stillMs && !hasWorkWithin(soonMs);
    const end = performance.now() + patienceMs;
    const isOver = () => looksDone() || performance.now() >= end;
    for (;;) {
      const hasLongToWait = askFrames('has-timer-between', [SLOW_POLL_MS, soonMs]);
      await doze(hasLongToWait ? SLOW_POLL_MS : pollMs);
      await hurryAnimations(roots);
      if (!isOver()) continue;
      await queuedTasks();
      if (isOver()) break;
    }
    roots = observeAll();
    return {
      state: document.readyState,
      changes,
      unchangedMs: performance.now() - changedAt,
      hasWorkSoon: hasWorkWithin(soonMs),
      hasWorkLater: hasWorkWithin(laterMs) || runningAnimations(roots).some(endsWithin(laterMs)),
      expectsMore: isReaction
        ? askFrames('has-reaction-within', leftMs)
        : askFrames('has-timer-within', leftMs) && looksUnfinished(),
      isPlaceholder: isPlaceholder(),
      hasGrown: isReaction && size() > sizeBefore,
      watchesMore: isReaction && watchedElements().some(element => !shownAt.has(element)),
    };
  }

  // A number that goes up when the page gains content, or shows content that was hidden.
  function size() {
    let total = 0;
    for (const root of allRoots()) {
      const top = root.body ?? root;
      total += (top.innerText ?? top.textContent ?? '').length + top.querySelectorAll('a, img').length;
    }
    return total;
  }

  let sizeBefore = 0;
  let deadline = Infinity;

  // Call the function of this name, so that `progress` can tell what it led to. Returns what the function does,
  // or null without calling it if the page is over `mostSize`.
  function provoke(name, values, mostSize, leftMs) {
    deadline = performance.now() + leftMs;
    sizeBefore = size();
    return sizeBefore > mostSize ? null : tiptoe[name](...values);
  }

  const overflows = element => element.scrollHeight > element.clientHeight + 1;

  function scrollsByItself(element) {
    // The root's overflow is the window's, and so is the body's unless the root has one of its own.
    const {documentElement: root, body} = element.ownerDocument;
    if (element === root || (element === body && getComputedStyle(root).overflow === 'visible')) return false;
    return overflows(element) && /auto|scroll/.test(getComputedStyle(element).overflowY);
  }

  // The window, and the tallest pane that scrolls by itself.
  function scrollers() {
    const scrollsFrame = element =>
      element.ownerDocument !== document && element === element.ownerDocument.scrollingElement && overflows(element);
    const isPane = element =>
      element.clientHeight > 150 &&
      (scrollsByItself(element) || scrollsFrame(element)) &&
      !element.closest(AROUND_CONTENT);
    const area = element => element.clientWidth * element.clientHeight;
    const [pane] = findAll(`:not(${NEVER_A_PANE})`).filter(isPane).sort((a, b) => area(b) - area(a));
    return [document.scrollingElement, pane].filter(element => element && overflows(element));
  }

  // The elements that may bring content when they come into view.
  function watchedElements() {
    const elements = new Set(document.querySelectorAll('iframe[loading=lazy]'));
    for (const image of document.querySelectorAll('img[loading=lazy]')) {
      if (!image.complete) elements.add(image);
    }
    const add = event => elements.add(event.composedPath()[0]);
    addEventListener('tiptoe:watched', add, true);
    ask(self, 'point-out-watched');
    removeEventListener('tiptoe:watched', add, true);
    return [...elements].filter(element => element !== document.documentElement && element !== document.body);
  }

  // The nearest pane around an element, or else what scrolls the window. `known` keeps the answers.
  function scrollerOf(element, known) {
    const parent = element.assignedSlot ?? element.parentElement ?? element.getRootNode().host;
    if (!parent) return document.scrollingElement;
    if (!known.has(parent)) known.set(parent, scrollsByItself(parent) ? parent : scrollerOf(parent, known));
    return known.get(parent);
  }

  // Where an element's top and bottom are, from the start of all that its scroller holds.
  function placeOf(element, scroller) {
    const viewTop = scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
    const {top, bottom} = element.getBoundingClientRect();
    return {top: top - viewTop + scroller.scrollTop, bottom: bottom - viewTop + scroller.scrollTop};
  }

  const shownAt = new WeakMap(); // for a watched element, where its top and its bottom were when last in view
  const scrolled = new Set();

  // The edges of the elements that have not been in view since they last moved, from the top down.
  // With `repeatsLast`, the lowest edge is among them in any case.
  function edgesToShow(elements, scroller, repeatsLast) {
    const edges = elements.flatMap(element =>
      Object.entries(placeOf(element, scroller)).map(([side, at]) => ({element, side, at})));
    edges.sort((a, b) => a.at - b.at);
    const wasShown = ({element, side, at}) => Math.abs(shownAt.get(element)[side] - at) < 2;
    return edges.filter(edge => !wasShown(edge) || (repeatsLast && edge.element === edges.at(-1).element));
  }

  // Arrive at `top` from above, as a visitor does: a page may act only when a line is crossed.
  async function scrollDownTo(scroller, top, pauseMs) {
    scrolled.add(scroller);
    if (top < scroller.scrollTop + 1) {
      scroller.scrollTo({top: top - scroller.clientHeight, behavior: 'instant'});
      await nextFrame();
    }
    if (pauseMs) await sleep(pauseMs);
    scroller.scrollTo({top, behavior: 'instant'});
    await nextFrame();
  }

  // Stay while a timer that the scrolling started is due, since a page may look only when the scrolling has stopped.
  async function linger(mostMs) {
    const start = performance.now();
    await queuedTasks();
    while (ask(self, 'has-reaction-within', start + mostMs - performance.now())) await sleep(LINGER_MS / 20);
    return performance.now() - start;
  }

  // Stop at each of the watched elements, and then at the end.
  async function scrollThrough(scroller, elements, isSlow) {
    const edges = edgesToShow(elements, scroller, isSlow);
    const height = scroller.clientHeight;
    const end = () => scroller.scrollHeight - height;
    let stops = 0;
    let lingerMs = MOST_LINGER_MS;
    for (const {element, side} of edges) {
      const isLast = element === edges.at(-1).element;
      if ((stops >= MOST_STOPS || performance.now() > deadline) && !isLast) continue;
      const place = placeOf(element, scroller);
      const isInView = place[side] >= scroller.scrollTop && place[side] <= scroller.scrollTop + height + 1;
      const top = Math.max(place.top, place[side] - 0.7 * height) - 0.1 * height; // all of it, if it fits
      if (!isInView && top < end()) {
        stops++;
        await scrollDownTo(scroller, top, isSlow && isLast ? LINGER_MS : 0);
        lingerMs -= await linger(isLast ? LINGER_MS : Math.min(LINGER_MS, lingerMs));
      }
      shownAt.get(element)[side] = place[side];
    }
    await scrollDownTo(scroller, end(), isSlow ? LINGER_MS : 0);
  }

  // Returns whether the page may have noticed. `isSlow` is for one that ignores a scroll soon after another.
  async function scrollToEnd(isSlow) {
    ask(self, 'forget-earlier-work'); // it has had its time, so only what the scrolling starts is waited for
    const watched = watchedElements();
    for (const element of watched.filter(element => !shownAt.has(element))) shownAt.set(element, {});
    const drawn = watched.filter(element => element.checkVisibility());
    const known = new Map();
    const all = scrollers();
    const scrollWithin = scroller =>
      scrollThrough(scroller, drawn.filter(element => scrollerOf(element, known) === scroller), isSlow);
    const [outer, pane] = all;
    if (pane) {
      // A pane may load only while it is in view itself.
      await scrollDownTo(outer, placeOf(pane.ownerDocument.defaultView.frameElement ?? pane, outer).top, 0);
      await scrollWithin(pane);
      await linger(LINGER_MS);
    }
    if (outer) await scrollWithin(outer);
    else if (watched.length) await nextFrame(); // observers are told what is in view only when it is drawn
    return all.length > 0 || watched.length > 0;
  }

  async function scrollBack() {
    for (const element of scrolled) element.scrollTo({top: 0, behavior: 'instant'});
    await nextFrame();
  }

  async function scrollOneScreen(direction, selector) {
    const element = selector ? findAll(selector)[0] : (scrollers()[0] ?? document.documentElement);
    element?.scrollBy({top: element.clientHeight * (direction === 'up' ? -1 : 1), behavior: 'instant'});
    await nextFrame();
    return Boolean(element);
  }

  // Null if the browser cannot read the selector.
  function has(selector) {
    try {
      return findAll(selector).length > 0;
    } catch {
      return null;
    }
  }

  // Click the first match that a visitor could click, or every one. Returns whether there was any.
  function click(selector, all) {
    ask(self, 'forget-earlier-work');
    const matches = findAll(selector).filter(element => isShown(element) && !element.disabled);
    for (const element of all ? matches : matches.slice(0, 1)) {
      const mouse = type => element.dispatchEvent(new PointerEvent(type, {bubbles: true, cancelable: true, composed: true}));
      ['pointerdown', 'mousedown'].forEach(mouse);
      element.focus({preventScroll: true});
      ['pointerup', 'mouseup', 'click'].forEach(mouse);
    }
    return matches.length > 0;
  }

  // A copy of `node` in the inert document `into`, with shadow roots and frames as ordinary elements.
  function flatten(node, into) {
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches('template')) return into.importNode(node, true);
    const isInShadow = node.getRootNode().host !== undefined;
    const isInFrame = node.ownerDocument !== document;
    if ((isInShadow || isInFrame) && node.matches(`${UNSEEN}, link, base`)) return '';
    const copy = isInShadow && node.localName === 'slot' ? into.createDocumentFragment() : into.importNode(node);
    for (const child of drawnChildren(node)) copy.append(flatten(child, into));
    for (const name of isInFrame ? ['href', 'src'] : []) {
      if (copy.hasAttribute?.(name) && typeof node[name] === 'string') copy.setAttribute(name, node[name]);
    }
    const frameBody = frameOf(node)?.body;
    if (!frameBody?.hasChildNodes() || !isShown(node)) return copy;
    const content = into.createElement('div');
    content.dataset.frame = node.contentDocument.URL;
    for (const child of drawnChildren(frameBody)) content.append(flatten(child, into));
    const both = into.createDocumentFragment();
    both.append(copy, content);
    return both;
  }

  // The page's address, and its HTML or null if that is over `limit` bytes.
  function serialise(limit) {
    // After history.pushState, relative links no longer start from the URL that was fetched.
    const fetched = performance.getEntriesByType('navigation')[0]?.name ?? document.URL;
    if (document.URL.split('#')[0] !== fetched.split('#')[0] && !document.querySelector('base[href]')) {
      document.head?.prepend(Object.assign(document.createElement('base'), {href: document.URL}));
    }
    let top = document.documentElement;
    if (top && allRoots().length > 1) top = flatten(top, document.cloneNode());
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '';
    const html = doctype + (top?.outerHTML ?? '');
    const isTooLong = html.length > limit || (3 * html.length > limit && new TextEncoder().encode(html).length > limit);
    return {url: document.URL, html: isTooLong ? null : html.toWellFormed()};
  }

  // Undo what watch.js did to spare the painting.
  async function paint() {
    const isOurs = sheet => sheet.cssRules[0]?.cssText.includes('--tiptoe');
    for (const root of allRoots()) root.adoptedStyleSheets = [...root.adoptedStyleSheets].filter(sheet => !isOurs(sheet));
    await nextFrame();
  }

  // Stop the page's timers. Returns whether nothing is left that could make it run again.
  function putToRest() {
    // From this address, the app's next route would be a jump within this page.
    // And a page at this address would be a reload, which keeps the history's state.
    if (document.URL.includes('#') || history.state !== null) {
      history.replaceState(null, '', new URL('/?tiptoe-left', document.URL));
    }
    ask(self, 'cancel-timers');
    return !ask(self, 'has-work-within', Infinity) && !frames.length && !runningAnimations([document]).length;
  }

  return {
    noteDeclaredShadowRoots, paint, putToRest, progress, looksUnfinished, provoke, scrollToEnd, scrollBack,
    scrollOneScreen, has, click, serialise,
  };
})();
