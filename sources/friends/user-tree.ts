import { WeirError } from '../../base/errors.js';
import { nameKey } from '../../protocols/web/names.js';

const MAX_USERS = 5_000_000;

/** The users found so far, numbered in the order found, each under the one whose list showed them first. */
export class UserTree {
  private readonly ids = new Map<string, number>();
  private readonly names: string[] = [];
  private readonly parents: number[] = [];
  private readonly levels: number[] = [];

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
