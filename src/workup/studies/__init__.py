"""Each question that workup answers: what to fit, and what the predictions then say."""
