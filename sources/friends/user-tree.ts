import { WeirError } from '../../base/errors.js';
import type { About, Fields } from '../../protocols/web/friend-page.js';
import { nameKey } from '../../protocols/web/names.js';
import type { Friend } from './list-reading.js';

const MAX_USERS = 5_000_000;
/** Characters in the fields of all users who wait for their turn. */
const MAX_FIELDS_LENGTH = 512 * 2 ** 20;

/** The users found so far, numbered in the order found, each under the one whose list showed them first. */
export class UserTree {
  private readonly ids = new Map<string, number>();
  private readonly names: string[] = [];
  private readonly parents: number[] = [];
  private readonly levels: number[] = [];
  private readonly hidden = new Set<number>();
  private readonly partial = new Set<number>();
  /** As JSON, which takes a fraction of an object's memory. */
  private readonly fields = new Map<number, string>();
  private fieldsLength = 0;

  constructor(
    root: string,
    private readonly caseSensitive: boolean,
  ) {
    this.add(root, -1);
  }

  get size(): number {
    return this.names.length;
  }

  idOf(name: string): number | undefined {
    return this.ids.get(nameKey(name, this.caseSensitive));
  }

  add(name: string, parent: number): number {
    if (this.size === MAX_USERS) {
      throw new WeirError(`the crawl has found ${MAX_USERS} users, which is all that one can hold; set max_level`);
    }
    const id = this.size;
    this.ids.set(nameKey(name, this.caseSensitive), id);
    this.names.push(name);
    this.parents.push(parent);
    this.levels.push(parent < 0 ? 0 : this.levelOf(parent) + 1);
    return id;
  }

  /** Keeps what a list says about a user until their turn. Tells whether it was within the limit. */
  remember(id: number, { fields, hidden, partial }: About): boolean {
    if (partial) this.partial.add(id);
    if (hidden) this.hidden.add(id);
    if (!fields) return true;
    if (this.fieldsLength > MAX_FIELDS_LENGTH) return false;
    const json = JSON.stringify(fields);
    this.fields.set(id, json);
    this.fieldsLength += json.length;
    return true;
  }

  /** Gives what was remembered, once. */
  take(id: number): Friend {
    const json = this.fields.get(id);
    this.fields.delete(id);
    this.fieldsLength -= json?.length ?? 0;
    const fields = json === undefined ? undefined : (JSON.parse(json) as Fields);
    return {
      name: this.nameOf(id),
      fields,
      hidden: this.hidden.delete(id),
      partial: this.partial.delete(id) || undefined,
    };
  }

  /** Takes another spelling for the root. */
  addRootAlias(name: string): void {
    this.ids.set(nameKey(name, this.caseSensitive), 0);
  }

  /** The first spelling found. */
  nameOf(id: number): string {
    return this.names[id] ?? '';
  }

  levelOf(id: number): number {
    return this.levels[id] ?? 0;
  }

  pathOf(id: number): string[] {
    const path: string[] = [];
    for (let at = id; at >= 0; at = this.parents[at] ?? -1) path.push(this.nameOf(at));
    return path.reverse();
  }
}
