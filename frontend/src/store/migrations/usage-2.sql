-- The stage of its deliberation in which a call was made. Null outside one, and in the rows from before this step.
ALTER TABLE usage ADD COLUMN stage TEXT;
