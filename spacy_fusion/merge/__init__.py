"""Several documents as one: their stories, the sentences that say the same, and those that disagree."""
