-- When a message was discarded or forgotten, or a retry mended it. NULL where that is not known.
ALTER TABLE messages ADD state_changed_at timestamptz;

ALTER TABLE ledger
    ADD dead_letter_id bigint,  -- the id that it had as a dead letter without bytes, and gets again when fetched
    ADD words tsvector;  -- of its heading, as in `messages`
CREATE INDEX ledger_dead_letters ON ledger (dead_letter_id) WHERE dead_letter_id IS NOT NULL;

-- Lists by state and by feed. Nearly all messages are processed, so that state needs none.
CREATE INDEX messages_quarantined ON messages (received_at, id) WHERE state = 'quarantined';
CREATE INDEX messages_of_rep ON messages (received_at, id) WHERE 'rep' = ANY(sources);
CREATE INDEX messages_of_newsletter ON messages (received_at, id) WHERE 'newsletter' = ANY(sources);
CREATE INDEX ledger_unstored ON ledger (state, source_id, coalesce(received_at, discovered_at), gmail_id COLLATE "C")
    WHERE state IN ('waiting', 'skipped');
CREATE INDEX ledger_words ON ledger USING gin (words) WHERE words IS NOT NULL;

-- A pattern for the letters of scripts in which no space marks the beginning of a word:
-- Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean.
CREATE FUNCTION unspaced_letter() RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff'
           '\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]'
$$;

-- Each such letter with the next, across spaces, and the Latin words that stand between them.
CREATE FUNCTION unspaced_words(heading text) RETURNS tsvector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    plain text := lower(normalize(left(heading, 2000), NFKC));
BEGIN
    RETURN array_to_tsvector(
        ARRAY(SELECT substr(run[1], place, 2)
              FROM regexp_matches(replace(plain, ' ', ''), unspaced_letter() || '+', 'g') AS run,
                   generate_series(1, length(run[1])) AS place)
        || ARRAY(SELECT word[1] FROM regexp_matches(plain, '[a-z0-9]{1,64}', 'g') AS word)
    );
END $$;

CREATE FUNCTION add_unspaced_words() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.words := NEW.words || unspaced_words(concat_ws('|', NEW.sender_name, NEW.subject, to_jsonb(NEW) ->> 'publication'));
    RETURN NEW;
END $$;

CREATE TRIGGER add_unspaced_words BEFORE INSERT OR UPDATE OF words ON messages FOR EACH ROW
    WHEN (concat(NEW.sender_name, NEW.subject, NEW.publication) ~ unspaced_letter())
    EXECUTE FUNCTION add_unspaced_words();
CREATE TRIGGER add_unspaced_words BEFORE UPDATE OF words ON ledger FOR EACH ROW
    WHEN (concat(NEW.sender_name, NEW.subject) ~ unspaced_letter())
    EXECUTE FUNCTION add_unspaced_words();

UPDATE messages SET words = words WHERE concat(sender_name, subject, publication) ~ unspaced_letter();
