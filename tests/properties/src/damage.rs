//! Spoiling an input that was sound.

use serde_json::Value;

use crate::Draw;

impl Draw<'_> {
    /// Drops, repeats or moves one of `items`, or cuts them short.
    pub fn disorder<T: Clone>(&mut self, items: &mut Vec<T>) {
        let Some(last) = items.len().checked_sub(1) else { return };
        let (from, to) = (self.upto(last), self.upto(last));
        match self.upto(3) {
            0 => drop(items.remove(from)),
            1 => items.insert(to, items[from].clone()),
            2 => items.swap(from, to),
            _ => items.truncate(from),
        }
    }

    pub fn damage_bytes(&mut self, bytes: &mut Vec<u8>) {
        let at = self.upto(bytes.len());
        match self.upto(2) {
            0 => self.disorder(bytes),
            1 => drop(bytes.splice(at..at, self.text().into_bytes())),
            _ => bytes.get_mut(at).into_iter().for_each(|byte| *byte = self.byte()),
        }
    }

    pub fn damage_text(&mut self, text: &mut String) {
        let mut bytes = std::mem::take(text).into_bytes();
        self.damage_bytes(&mut bytes);
        *text = String::from_utf8_lossy(&bytes).into();
    }

    /// Changes one place in `value`, to anything or to a part of `donor`, which lends words that the parser knows.
    pub fn damage_json(&mut self, value: &mut Value, donor: &Value) {
        let (node, donated) = (self.place(value), self.part(donor));
        match (self.upto(4), node) {
            (0, Value::Array(items)) => self.disorder(items),
            (0, Value::Object(fields)) => fields.retain(|_, _| self.upto(3) > 0),
            (1 | 2, Value::Object(fields)) => {
                let more = donated.as_object().into_iter().flatten().filter(|_| self.flag());
                fields.extend(more.map(|(name, field)| (name.clone(), field.clone())));
            }
            (3, node) => *node = self.json(2),
            (_, node) => *node = donated.clone(),
        }
    }

    fn part<'a>(&mut self, value: &'a Value) -> &'a Value {
        let child = self.child(value).and_then(|index| match value {
            Value::Object(fields) => fields.values().nth(index),
            _ => value.get(index),
        });
        child.map_or(value, |child| self.part(child))
    }

    fn place<'a>(&mut self, value: &'a mut Value) -> &'a mut Value {
        let Some(index) = self.child(value) else { return value };
        match value.as_object().and_then(|fields| fields.keys().nth(index)).cloned() {
            Some(name) => self.place(&mut value[name]),
            None => self.place(&mut value[index]),
        }
    }

    fn child(&mut self, value: &Value) -> Option<usize> {
        let children = value.as_array().map(Vec::len).or(value.as_object().map(|fields| fields.len()))?;
        (children > 0 && self.upto(3) > 0).then(|| self.upto(children - 1))
    }
}
