import type { Component, Definition } from './component.js';
import type { Role } from './stage.js';

/** A component whose code is loaded only when a pipeline names it, so that commands start sooner. */
export interface Listing {
  role: Role;
  name: string;
  load(): Promise<Component>;
}

export type Catalogue = readonly Listing[];

/** For a component that is already loaded, as a plug-in's is. */
export function listingOf(component: Component): Listing {
  const { role, name } = component.definition;
  return { role, name, load: () => Promise.resolve(component) };
}

export function loadDefinitions(catalogue: Catalogue): Promise<Definition[]> {
  return Promise.all(catalogue.map(async (listing) => (await listing.load()).definition));
}
