"""calculator.html: a regression as one page. Python writes the rules out, and a script looks up."""
