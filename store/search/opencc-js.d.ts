declare module 'opencc-js/dict/TSCharacters' {
  /** Traditional characters and their simplified forms, as "體 体|國 国". */
  const pairs: string;
  export default pairs;
}
