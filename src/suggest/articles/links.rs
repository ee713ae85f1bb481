//! What a link's own spelling tells: which page it is, and what that is called.

use crate::{
    pattern::{Pattern, pattern},
    text::capitalise,
};

/// Equal for the spellings of one page: whatever its scheme, language, anchor or tracking.
pub fn page_key(link: &str) -> String {
    static NOISE: Pattern = pattern!(
        r"(?x) \A(?:https?://)?(?:www\.)? | \#[^/]*\z | [?&]utm_[^&\#]*
        | /(?:[a-z]{2}[-_][a-z]{2}|en|de|fr|es|it|nl|pt|pl|sv|ru|ja|zh)(/)"
    );
    NOISE.replace_all(&link.to_lowercase(), "$1").trim_end_matches('/').to_owned()
}

/// An anchor was chosen for another customer's question, unless it is a route within the page.
pub fn without_anchor(link: &str) -> &str {
    link.split_once('#').filter(|(_, anchor)| !anchor.contains('/')).map_or(link, |(page, _)| page)
}

/// Whether a [`page_key`] is that of a page, and not of a picture or a download.
pub fn is_page(key: &str) -> bool {
    static FILE: Pattern = pattern!(r"\.(?:png|jpe?g|gif|webp|svg|zip|exe|msi|dmg|apk)(?:\?|\z)");
    !FILE.is_match(key)
}

/// Whether a [`page_key`] lies where sites keep their help, and not their shop or their forum.
pub fn is_help(key: &str) -> bool {
    static HELP: Pattern = pattern!(
        r"/(?:kb|help|hilfe|aide|docs?|faqs?|articles?|hc|wiki|guides?|manuals?|solutions)/."
    );
    HELP.is_match(key)
}

/// The words that end a [`page_key`], as "…/360-reset-a-password.html" has "Reset a password".
pub fn title(key: &str) -> String {
    static SLUG: Pattern =
        pattern!(r"/(?:\d+-)?(\pL[\pL\d]*(?:[-_][\pL\d]+)+)(?:\.[a-z]{3,4})?(?:\?|\z)");
    SLUG.captures(key)
        .map_or_else(|| key.to_owned(), |slug| capitalise(&slug[1].replace(['-', '_'], " ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_page_have_one_key_and_its_last_words_name_it() {
        let key = "example.com/kb/360-reset-a-password.html";
        for link in [
            "https://www.Example.com/en-US/kb/360-reset-a-password.html#top",
            "example.com/de/kb/360-reset-a-password.html?utm_source=mail",
        ] {
            assert_eq!(page_key(link), key);
        }
        assert_eq!((title(key), is_help(key)), ("Reset a password".into(), true));
        assert_ne!(page_key("example.com/view?page=1"), page_key("example.com/view?page=2"));
        assert_eq!(title("example.com/shop"), "example.com/shop");
    }
}
