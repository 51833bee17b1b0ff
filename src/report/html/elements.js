// Building blocks. Strings only ever become text nodes.

/** @typedef {Node | string} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Content[]} children
 */
function element(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
}

/** @type {(selector: string) => HTMLElement} */
const part = selector => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {(label: string, className: string, act: () => void) => HTMLButtonElement} */
function button(label, className, act) {
    const made = element('button', className, label);
    made.type = 'button';
    made.addEventListener('click', act);
    return made;
}

/** @type {(share: number, colour?: string) => HTMLElement} */
function segment(share, colour = '') {
    const made = element('span', '');
    made.style.width = `${100 * share}%`;
    made.style.backgroundColor = colour;
    return made;
}

/** By colour number, in the present theme. @returns {string[]} */
function colours() {
    return [...PALETTE, themeColour('rest'), themeColour('agent')];
}

/** @type {(name: string) => string} */
const themeColour = name =>
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

const NUMBERS = new Intl.NumberFormat('en-US', {maximumFractionDigits: 2});
const DOLLARS = new Intl.NumberFormat('en-US', {style: 'currency', currency: 'USD'});

/** @type {(count: number, noun: string) => string} */
const many = (count, noun) => `${NUMBERS.format(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @type {(price: number) => string} */
const monthly = price =>
    DOLLARS.format(Math.sign(price) * Math.round(Math.abs(price) * HOURS_A_MONTH * 100) / 100 || 0);

/** @type {(node: PlanNode) => string} */
const nodePrice = node => (node.estimated ? '~' : '') + monthly(node.price);

/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) => `${whole ? Math.round(100 * part / whole) : 0}%`;

/** @type {(resource: number) => string} */
const resourceTitle =
    resource => ['CPU', 'Memory', 'Pod slots'][resource] ?? data.resources[resource];

/** @type {(resource: number, amount: number) => string} */
function amountText(resource, amount) {
    if (resource === 0) return many(amount / 1000, 'core');
    return resource === 1 ? `${NUMBERS.format(amount / 2 ** 30)} GiB` : NUMBERS.format(amount);
}

/**
 * Shows the first rows, and more on request. A heading that starts with # is that of a number.
 * @template Row
 * @param {string[]} headings
 * @param {Row[]} rows
 * @param {(row: Row) => Content[]} cellsOf
 * @returns {HTMLElement}
 */
function table(headings, rows, cellsOf) {
    const FIRST_ROWS = 10, MORE_ROWS = 200;
    const classes = headings.map(heading => heading.startsWith('#') ? 'number' : '');
    const head = headings.map((heading, i) => element('th', classes[i], heading.replace('#', '')));
    const body = element('tbody', '');
    const more = button('', 'more', () => {
        const first = body.rows.length;
        extend(MORE_ROWS);
        body.rows[first].tabIndex = -1;
        body.rows[first].focus();
    });
    /** @param {number} count */
    function extend(count) {
        for (const row of rows.slice(body.rows.length, body.rows.length + count))
            body.append(element(
                'tr', '', ...cellsOf(row).map((cell, i) => element('td', classes[i], cell))));
        more.textContent = `Show more of ${NUMBERS.format(rows.length)}`;
        more.hidden = body.rows.length === rows.length;
    }
    extend(FIRST_ROWS);
    const whole = element('table', '', element('thead', '', element('tr', '', ...head)), body);
    return element('div', 'rows', element('div', 'scroller', whole), more);
}
