//! A model's Markdown as HTML that can run nothing and load nothing.

use askama::filters::Safe;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html};

pub fn render(text: &str) -> Safe<String> {
    let mut kept_links = Vec::new();
    let events = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).filter_map(|event| {
        Some(match event {
            Event::Html(markup) | Event::InlineHtml(markup) => Event::Text(markup),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::Start(Tag::Image { .. }) => Event::Text("[image: ".into()),
            Event::End(TagEnd::Image) => Event::Text("]".into()),
            Event::Start(Tag::Link { link_type, ref dest_url, .. }) => {
                let keep = link_type == LinkType::Email || is_plain_link(dest_url);
                kept_links.push(keep);
                keep.then_some(event)?
            }
            Event::End(TagEnd::Link) => kept_links.pop()?.then_some(event)?,
            // An alignment is written as an inline style.
            Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
            Event::Start(Tag::Heading { level, .. }) => {
                Event::Start(Tag::Heading { level: lower(level), id: None, classes: Vec::new(), attrs: Vec::new() })
            }
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lower(level))),
            event => event,
        })
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    Safe(page)
}

fn is_plain_link(url: &str) -> bool {
    let starts_with = |scheme: &str| url.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    ["https://", "http://", "mailto:"].into_iter().any(starts_with)
}

/// Below the page's own headings, for which it could otherwise pass.
fn lower(level: HeadingLevel) -> HeadingLevel {
    if level <= HeadingLevel::H2 { HeadingLevel::H4 } else { HeadingLevel::H5 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_web_and_mail_links_are_links() {
        for url in
            ["javascript:alert(1)", "JaVa&#115;cript:x", "<\tjavascript:x>", "data:text/html,x", "//a.test", "/ui"]
        {
            assert_eq!(render(&format!("[a]({url})")).0, "<p>a</p>\n", "{url}");
        }
        assert_eq!(render("<javascript:x>").0, "<p>javascript:x</p>\n");
        assert_eq!(render("[a](HTTPS://a.test/\")").0, "<p><a href=\"HTTPS://a.test/%22\">a</a></p>\n");
        assert_eq!(render("<a@a.test>").0, "<p><a href=\"mailto:a@a.test\">a@a.test</a></p>\n");
    }

    #[test]
    fn markup_and_images_are_text() {
        assert_eq!(render("<script>x</script>").0, "<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>\n");
        assert_eq!(render("a <b>c ![d](https://a.test/e.png)").0, "<p>a &lt;b&gt;c [image: d]</p>\n");
        assert!(!render("|a|\n|-:|\n|1|").0.contains("style"));
    }
}
