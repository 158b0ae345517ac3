-- Lines get their speakers later, many at a time. A new version that fits on its own page leaves
-- the indexes alone; one that does not is entered again under each of its words.
ALTER TABLE segments SET (fillfactor = 50);
