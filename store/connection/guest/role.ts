import { bind } from '../connection.js';

/** Holds a view for each thing that a guest may read, and nothing else. */
export const GUEST_DATABASE = 'public';
/** Stands in for those `system` tables that list the store. */
export const CATALOGUE_DATABASE = 'public_catalogue';

/**
 * The embedded engine's users, in the form of its configuration file. It signs every session in as `default`, so a
 * guest can't be a user of its own. Instead all rights come through roles, and a guest's session gives up `owner`.
 */
export const USERS_XML =
  '<profiles><default/></profiles>' +
  '<roles><owner><grants><query>GRANT ALL ON *.*</query></grants></owner>' +
  `<guest><grants><query>GRANT SELECT ON ${GUEST_DATABASE}.*</query>` +
  `<query>GRANT SELECT ON ${CATALOGUE_DATABASE}.*</query></grants></guest></roles>` +
  '<users><default><password/><profile>default</profile><grants><query>GRANT owner, guest</query></grants></default></users>';

/** The statements that turn a new session into a guest's. The names in `settings` are written as they are. */
export function guestPrelude(settings: Record<string, string>): string[] {
  return [
    `USE ${GUEST_DATABASE}`,
    ...Object.entries(settings).map(
      ([name, value]) => `SET ${name} = ${bind({ sql: '{value:String}', params: { value } })}`,
    ),
    'SET ROLE guest',
    'SET readonly = 1',
  ];
}
